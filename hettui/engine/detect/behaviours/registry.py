"""The behaviours that are tested. To add one, write its file and list it here."""

from hettui.engine.detect.behaviours.beacon import BEACON
from hettui.engine.detect.behaviours.flood import FLOOD
from hettui.engine.detect.behaviours.long_connection import LONG_CONNECTION
from hettui.engine.detect.behaviours.new_conversation import NEW_CONVERSATION
from hettui.engine.detect.behaviours.password_guessing import PASSWORD_GUESSING
from hettui.engine.detect.behaviours.port_scan import PORT_SCAN
from hettui.engine.detect.behaviours.probing import PROBING
from hettui.engine.detect.behaviours.retrying import RETRYING
from hettui.engine.detect.behaviours.sweep import SWEEP
from hettui.engine.detect.behaviours.upload import UPLOAD

BEHAVIOURS = (
    PORT_SCAN,
    SWEEP,
    PASSWORD_GUESSING,
    FLOOD,
    UPLOAD,
    LONG_CONNECTION,
    RETRYING,
    BEACON,
    PROBING,
    NEW_CONVERSATION,
)
"""A conversation that shows several goes to the most severe, and among equals to the first."""

from hettui.core.errors import missing_extra as missing_extra

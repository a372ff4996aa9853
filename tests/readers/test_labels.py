import pytest

from hettui import InputError
from tests.readers.samples import repairs


def labels(flows):
    return [flows.classes.names[label] for label in flows.labels()]


def labelled(*names):
    return "n,label\n" + "".join(f"1,{name}\n" for name in names)


def test_words_for_missing_stay_classes(load):
    names = ["normal", "None", "NA", "null", "NaN"]
    assert labels(load(labelled(*names))) == names


def test_spellings_merge(load):
    dashes = [f"Web {dash} XSS" for dash in ("–", "\ufffd", "ï¿½", "-")]
    flows = load(labelled("BENIGN", "normal.", "smurf.", " Smurf ", "smurf", "smurf", *dashes))
    assert labels(flows) == ["normal"] * 2 + ["smurf"] * 4 + ["Web - XSS"] * 4
    assert repairs(flows) == {("label in another spelling, merged", "label"): (1, 5)}


def test_a_blank_is_normal_only_where_nothing_else_is(load):
    assert labels(load(labelled("", "dos"))) == ["normal", "dos"]
    assert labels(load(labelled("", "normal"))) == ["unlabelled", "normal"]


def test_normal_names_the_normal_class(load):
    assert labels(load(labelled(0, 1), normal="1")) == ["0", "normal"]
    assert labels(load(labelled("normal", "ok"), normal="OK")) == ["labelled normal", "normal"]
    assert set(labels(load(labelled("benign", "ok"), normal=["ok", "normal"]))) == {"normal"}
    with pytest.raises(InputError, match=r"no row has the label 'fine'.*normal, ok"):
        load(labelled("normal", "ok"), normal="fine")


@pytest.mark.parametrize(
    "text",
    [
        "n,label,attack_cat\n1,0,\n2,1,dos\n",
        "n,attack,label\n1,0,normal\n2,1,dos\n",
        "n,label,type\n1,0,normal\n2,1,dos\n",
        "n,Class,is_attack\n1,benign,False\n2,dos,True\n",
    ],
)
def test_the_finer_of_two_labels_is_used_and_neither_is_a_feature(load, text):
    flows = load(text)
    assert (flows.features, labels(flows)) == (("n",), ["normal", "dos"])


def test_a_type_column_that_is_no_label_stays_a_feature(load):
    assert load("n,label,type\n1,0,web\n2,1,dns\n").features == ("n", "type")


def test_a_category_is_found_when_the_first_rows_are_all_attacks(load, monkeypatch):
    monkeypatch.setattr("hettui.readers.schema.plan._SAMPLE_ROWS", 1)
    flows = load("n,attack,category,subcategory\n1,1,DoS,TCP\n2,0,Other,Other\n")
    assert (flows.features, labels(flows)) == (("n",), ["DoS", "normal"])


def test_the_usual_label_is_no_feature_when_another_is_named(load):
    flows = load("n,group,label\n1,x,normal\n2,y,dos\n", label="GROUP")
    assert (flows.features, labels(flows)) == (("n",), ["x", "y"])


def test_an_attack_with_no_category_is_still_an_attack(load):
    assert labels(load("n,attack_cat,label\n1,,0\n2,,1\n")) == ["normal", "attack"]


def test_a_label_that_is_not_there_is_named(load):
    with pytest.raises(InputError, match="Did you mean label"):
        load(labelled("a"), label="lable")


def test_ndsec(load):
    head = (
        "start-time,end-time,srcip,srcport,dstip,dstport,protocol,bytes,label,category_1,category_2"
    )
    row = "2016-09-01 10:00:00,2016-09-01 10:00:01,10.0.0.1,1,10.0.0.2,2,6,60"
    flows = load(f"{head}\n{row},NORMAL,,\n{row},ATTACK,DOS,SYN-FLOOD\n")
    assert (flows.origin.format, labels(flows)) == ("NDSec-1", ["normal", "SYN-FLOOD"])
    assert flows.behaviour == ("dstport", "protocol", "bytes")

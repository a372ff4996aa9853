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


def test_a_category_is_found_when_the_first_rows_are_all_attacks(load):
    rows = "1,1,DoS,TCP\n" * 2_100 + "2,0,Other,Other\n"
    flows = load(f"n,attack,category,subcategory\n{rows}")
    assert (flows.features, labels(flows)[-2:]) == (("n",), ["DoS", "normal"])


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


def rows(head, *kinds, times=4):
    return f"n,{head}\n" + "".join(f"{n % 3},{kind}\n" for kind in kinds for n in range(times))


@pytest.mark.parametrize(
    "text",
    [
        rows("label,Attempted Category", "benign,-1", "dos,-1", "dos,2"),
        rows("Label,Label", "benign,chat", "dos,chat"),
        rows("label,mitreTactic,technique_id", "benign,none,", "dos,Impact,T1499"),
        rows("Label,traffic_category", "0,Background", "0,Benign", "1,dos"),
        rows("Label,Stage,Activity", "benign,Benign,Normal", "dos,Foothold,Flooding"),
        rows("label,grp", "normal,normal", "dos,x"),
        rows("label,notes", "normal,", "dos,SYN flood"),
        rows("label,label_encoded", "normal,0", "dos,1"),
        rows("label,malware_family", "normal,a", "dos,b", "dos,c"),
        rows("label,attack_flag", "normal,0", "dos,1"),
        rows("label,campaign", "normal,-", "dos,apt1", "dos,apt2"),
        rows("label,y,binary", "normal,0,0", "dos,1,1"),
        rows("Label,Cat", "Normal,Normal", "Anomaly,dos"),
        rows("label,attack", "1,normal", "-1,dos"),
        rows("label,gt,result", "normal,1,0", "dos,0,1"),
        rows("label,attack_cat_DoS,dos,is_normal", "normal,0,0,1", "dos,1,1,0"),
        rows("type", "background", "dos"),
        rows("Etiqueta", "normal", "dos"),
        rows("attack_type", "none", "dos"),
    ],
)
def test_a_second_label_is_no_feature_whatever_it_is_called(load, text):
    flows = load(text)
    assert (flows.features, set(labels(flows))) == (("n",), {"normal", "dos"})


def test_a_flag_for_each_class_is_no_feature(load):
    text = rows("label,DoS,is_scan,attack_DDoS", "normal,0,0,0", "dos,1,0,1", "scan,0,1,0")
    assert load(text).features == ("n",)


def test_a_kind_that_refines_a_verdict_is_no_feature(load):
    assert load(rows("label,kind", "0,Regular", "1,Okiru", "1,Torii")).features == ("n",)


def test_the_numbers_of_the_classes_are_no_feature(load):
    assert load(rows("label,y", "normal,0", "dos,2", "scan,1")).features == ("n",)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("ttl", (64, 255, 128)),
        ("is_ftp_login", (0, 1, 1)),
        ("bad_checksum", (0, 1, 0)),
        ("Inbound", (0, 1, 1)),
        ("protocol_type", ("tcp", "icmp", "udp")),
        ("application_category", ("web", "mail", "chat")),
        ("history", ("ShADf", "S", "S")),
        ("uri", ("-", "/a", "/b")),
        ("flow_label", (7, 7, 9)),
    ],
)
def test_a_feature_that_predicts_well_stays(load, name, values):
    kinds = (f"{a},{b}" for a, b in zip(("normal", "dos", "scan"), values, strict=True))
    assert load(rows(f"label,{name}", *kinds)).features == ("n", name)


def test_a_second_label_is_found_though_the_first_rows_are_of_one_class(load):
    flows = load(rows("label,notes", "normal,", "dos,SYN flood", times=2_100))
    assert flows.features == ("n",)
    assert flows.origin.reasons["notes"] == "it restates label"


@pytest.mark.parametrize("value", ["", "NeedManualLabel", "No Label", "<none>", "unknown", "N/A"])
def test_placeholders_are_no_labels(load, value):
    flows = load(labelled(value, value))
    assert (flows.labelled, flows.features) == (False, ("n",))


def test_a_placeholder_among_labels_is_never_normal(load):
    assert labels(load(labelled("NeedManualLabel", "dos"))) == ["unlabelled", "dos"]


@pytest.mark.parametrize(
    "text",
    [
        rows("Category", "news", "any", "malware", "shopping"),
        rows("Traffic Type", "Video", "Background", "Chat"),
        rows("outcome", "success", "failure"),
        rows("target", "10.0.0.1", "10.0.0.2", times=1_100),
        rows("traffic_class,flow_label", "0,0", "32,1"),
        rows("class_name", "Network Activity", "DNS Activity"),
        rows("threat", "0"),
        rows("y", "0", "1"),
        rows("rule_label", "guests", "office"),
    ],
)
def test_a_name_alone_makes_no_label(load, text):
    assert not load(text).labelled


@pytest.mark.parametrize(
    ("head", "row", "expected"),
    [
        ("class,attackType", "suspicious,---", "suspicious"),
        ("class,attackType", "unknown,---", "unknown"),
        ("label,attack_cat", "1,Normal", "attack"),
        ("label,attack_cat", "0,Generic", "Generic"),
        ("label,category", "0,DoS", "DoS"),
        ("is_attack,label", "0,Generic", "Generic"),
        ("label,attack_cat", "Malicious,none", "Malicious"),
        ("label,attack_cat", "dos,NeedManualLabel", "dos"),
    ],
)
def test_two_labels_never_make_an_attack_normal(load, head, row, expected):
    usual = "0,normal" if row[0].isdigit() else "normal,-"
    assert labels(load(f"n,{head}\n1,{usual}\n2,{usual}\n3,{row}\n")) == ["normal"] * 2 + [expected]


@pytest.mark.parametrize("name", ["result", "flag", "column_7", "infected"])
@pytest.mark.parametrize("pair", [(0, 1), (1, 0), ("no", "yes"), (0.0, 1.0), ("good", "bad")])
def test_a_yes_or_no_copy_of_the_label_is_no_feature(load, name, pair):
    flows = load(rows(f"label,{name}", f"normal,{pair[0]}", f"dos,{pair[1]}", f"scan,{pair[1]}"))
    assert (flows.features, set(labels(flows))) == (("n",), {"normal", "dos", "scan"})


@pytest.mark.parametrize("mixed", [True, False])
@pytest.mark.parametrize("exception", ["", "1,dos,0\n", "1,normal,1\n"])
def test_one_row_anywhere_shows_a_flag_to_be_no_copy(load, mixed, exception):
    pair = ["1,normal,0\n", "1,dos,1\n"]
    lines = pair * 2_100 if mixed else sorted(pair * 2_100)
    lines.insert(3_333, exception)
    flows = load("n,label,x\n" + "".join(lines))
    assert flows.features == (("n", "x") if exception else ("n",))


def test_a_class_of_applications_is_no_label_unless_attacks_are_among_them(load):
    applications = ("TLS/Google", "DNS", "Unknown/Unknown", "HTTP")
    assert not load(rows("CLASS", *applications)).labelled
    assert load(rows("CLASS", *applications, "BENIGN")).labelled
    assert load(rows("CLASS", "HTTP_Flood", "DNS")).labelled


@pytest.mark.parametrize("name", ["string LABEL", "expert_label"])
def test_a_column_called_some_label_is_one_if_it_names_any_attack(load, name):
    assert load(rows(name, "clear", "scan", "other")).labelled


@pytest.mark.parametrize(
    ("head", "lines", "expected"),
    [
        ("Label_Benign,Label_DoS,Label_PortScan", "1,0,0 0,1,0 0,0,1", "normal DoS PortScan"),
        (
            "attack_cat_DoS,attack_cat_Worms",
            "False,False True,False False,True",
            "normal DoS Worms",
        ),
        ("class_0,class_1,class_2", "1.0,0.0,0.0 0.0,0.0,1.0", "normal 2"),
        ("Benign,DoS,PortScan", "1,0,0 0,1,0 0,0,1 0,0,0", "normal DoS PortScan attack"),
        ("label,attack_cat_DoS,attack_cat_PortScan", "0,0,0 1,1,0 1,0,1", "normal 1 1"),
        ("is_benign", "1 0", "normal attack"),
        ("Label_Benign,Label_DoS", "1,0 0,0 ,", "normal attack unlabelled"),
        ("is_normal,attack_name", "True, False,dos", "normal dos"),
        ("attack_type,label", "No-Attack,0 dos,1", "normal dos"),
        ("is_outlier", "0 1", "normal 1"),
        ("is_malware", "0 1", "normal 1"),
        ("is_ddos", "0 1", "normal is_ddos"),
        ("label_binary,label_verified", "0,0 1,0", "normal 1"),
        ("legitimate", "1 0", "normal attack"),
        ("DoS,PortScan", "0,0 1,0 0,1", "normal DoS PortScan"),
        ("label,type", "2,benign 0,Hydra 1,dos", "normal Hydra dos"),
        ("label,label_name", "2,benign 0,Hydra 1,dos", "normal Hydra dos"),
        ("class,label", "gold,0 gold,1 silver,0 silver,1", "normal 1 normal 1"),
        ("label,prediction", "benign,0 benign,1 dos,1", "normal normal dos"),
    ],
)
def test_flags_give_the_class_and_are_no_features(load, head, lines, expected):
    flows = load(f"n,{head}\n" + "".join(f"7,{line}\n" for line in lines.split()) * 5)
    assert labels(flows) == expected.split() * 5
    assert flows.features == ("n",)


def test_a_score_is_no_class(load):
    flows = load("anomaly,label\n" + "".join(f"0.{n}1,{n % 2}\n" for n in range(30)))
    assert (flows.classes.names, flows.features) == (("normal", "1"), ("anomaly",))


def test_scaled_numbers_of_classes_are_no_score(load):
    flows = load("n,label\n" + "".join(f"7,{n / 33}\n" for n in range(34)))
    assert (len(flows.classes.names), flows.features) == (34, ("n",))


@pytest.mark.parametrize("head", ["blacklist,a", "probe,a", "is_scan,syn_flood"])
def test_a_sensors_flags_are_no_classes(load, head):
    flows = load(f"{head}\n" + "0,0\n0,1\n1,0\n1,1\n" * 5)
    assert not flows.labelled
    assert flows.features == tuple(head.split(","))


@pytest.mark.parametrize("name", ["outlier", "predicted_load"])
def test_a_feature_beside_the_label_changes_no_class(load, name):
    flows = load(f"{name},label\n" + "0,0\n0,1\n1,0\n1,1\n" * 5)
    assert (labels(flows), flows.features) == (["normal", "1"] * 10, (name,))


def test_labels_that_share_a_column_are_parted(load):
    rows = "1,-   Benign   -\n2,(empty)   Malicious   Okiru\n3,-   Malicious   -\n4,-\n"
    flows = load(f"n,tunnel_parents   label   detailed-label\n{rows}")
    assert labels(flows) == ["normal", "Okiru", "Malicious", "unlabelled"]
    assert flows.features == ("n", "tunnel_parents")


def test_one_hot_classes_are_found_after_a_long_normal_start(load):
    flows = load("n,Label_Benign,Label_DoS\n" + "7,1,0\n" * 5_000 + "7,0,1\n")
    assert labels(flows)[-2:] == ["normal", "DoS"]


def test_one_flag_among_several_can_be_named_as_the_label(load):
    flows = load("n,Label_Benign,Label_DoS,Label_Scan\n1,0,0,1\n2,0,1,0\n", label="Label_DoS")
    assert labels(flows) == ["normal", "1"]


def test_a_flag_that_the_user_names_is_the_label_alone(load, write):
    text = "n,Label_DoS,Label_Scan,Label_Worm\n1,1,0,0\n2,0,1,0\n3,0,0,1\n"
    assert labels(load(text, label="Label_DoS")) == ["1", "normal", "normal"]
    profile = write('version = 1\nlabel = ["Label_Scan"]\n', "mine.toml")
    assert labels(load(text, profile=profile)) == ["normal", "1", "normal"]

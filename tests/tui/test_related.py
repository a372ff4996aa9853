"""A flow's records in the other logs, below its cells."""

from tests.readers import samples
from tests.readers.test_context import as_table, record
from tests.tui.driving import workbench


async def test_a_flows_detail_shows_its_records_as_text(tmp_path):
    http = [record("C0x", method="GET", host="a.example", uri="/x[/bold]\x1b[2J")]
    (tmp_path / "conn.log").write_text(samples.zeek(samples.zeek_records(1)))
    (tmp_path / "http.log").write_text(as_table("http", http))
    async with workbench(tmp_path, size=(80, 24)) as user:
        await user.press("5")
        await user.press("enter")
        await user.until(lambda: "1 http record, below the cells" in user.text)
        await user.press("end")
        assert "http.log, line 7" in user.text
        assert "/x[/bold]" in user.text
        assert "\x1b" not in user.text

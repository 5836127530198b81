"""`mixclimb validate`, through the installed command."""

from tests.support.rounds import mixclimb


def test_every_file_of_the_contract_validates(shared):
    files = [*sorted((shared / "contract").glob("*.yaml")), shared / "planned" / "focus.yaml"]
    result = mixclimb("validate", *files)
    assert result.returncode == 0, result.stderr
    assert result.stdout.count(" is valid") == len(files) > 0

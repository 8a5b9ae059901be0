from importlib.metadata import version


def test_the_version_is_the_installed_one(warmspot):
    assert warmspot("--version").stdout == f"warmspot {version('warmspot')}\n"


def test_the_list_of_commands_cuts_no_summary_short(warmspot):
    commands = warmspot("-h").stdout.partition("Commands:")[2]
    assert "replay" in commands
    assert "..." not in commands

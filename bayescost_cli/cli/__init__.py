"""The command line, and the only place where the process ends."""


def main() -> None:
    from bayescost_cli.cli import exits, process

    process.prepare()
    exits.run_and_exit()

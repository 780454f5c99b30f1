from bayescost_cli.cli import main

main()

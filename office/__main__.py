from office.cli.main import main

main()

from vintagecheck.cli.main import main

main()

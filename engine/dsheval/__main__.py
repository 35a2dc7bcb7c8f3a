from dsheval.cli import main

main()

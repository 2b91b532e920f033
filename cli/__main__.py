from engrain.cli.app import main

main()

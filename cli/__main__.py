from engrain.cli.app import run

run()

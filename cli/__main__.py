from engrain.cli.entry import run

run()

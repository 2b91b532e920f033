"""One module a group of commands. Each imports heavy code late, so that --help stays quick."""

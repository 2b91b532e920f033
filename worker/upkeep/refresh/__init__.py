"""`engrain refresh`: rules and learnings that overlap, disagree, or no longer fit."""

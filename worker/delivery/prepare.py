"""Preparing recall in advance, so that the hook only has to look things up."""

from engrain.core.model import Project
from engrain.db.engine import Database
from engrain.db.recall_index import EVERY_PROJECT, driver_of


def prepare_recall(db: Database, project: Project) -> None:
    """Index the changes to the project's rules and the global ones. Files are read if it is enabled."""
    from engrain.worker.delivery import indexing

    for project_id in {EVERY_PROJECT, project.id}:
        with db.read() as connection:
            driver = driver_of(connection)
            surveys = indexing.survey_database(driver, project_id)
            if project_id and project.enabled:
                surveys += indexing.survey_files(driver, project)
            update = indexing.plan(driver, project_id, surveys)
        if surveys:
            with db.write() as connection:
                indexing.apply(driver_of(connection), update)

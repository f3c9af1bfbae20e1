"""Test a job against its database and this machine, without writing anything."""

from unbubble.algorithms.fairness import make_reranker
from unbubble.algorithms.inference import make_model
from unbubble.algorithms.predictors import make_predictor
from unbubble.config import Job
from unbubble.connector.database import Database
from unbubble.connector.preflight import Census, preflight
from unbubble.jobs.budget import Needs, require_room
from unbubble.jobs.recommend import goal_of


def check_job(database: Database, job: Job) -> tuple[Census, Needs]:
    """Raise whatever would stop a run; otherwise say what it would read and need."""
    make_predictor(job.predictor, job.seed, **job.predictor_options)
    make_reranker(job.fairness, goal_of(job), **job.fairness_options)
    if job.infer != "off":
        make_model(job.infer, job.seed, **job.infer_options)
    census = preflight(database, job)
    return census, require_room(census.people, census.links, job)

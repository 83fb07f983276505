from knowledge.engine import Model, Variable
from knowledge.playground.models import Experiment
from tests.access import ADMINS, MARKER, Url


def declare(cast):
    model = Model.from_factors([Variable(MARKER, ("yes", "no"))], [])
    own = Experiment.objects.create(owner=cast.admin, title=MARKER, source=b"", model=model.to_bytes(), answers="[]")
    private = {"who": frozenset({"admin"}), "args": (own.pk,), "hidden_from": frozenset({"second_admin"})}
    return {
        "home": Url(ADMINS, "GET POST"),
        "experiment": Url(methods="GET POST", **private),
        "board": Url(**private),
        "export": Url(**private),
    }

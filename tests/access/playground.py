from knowledge.engine import Model, Variable
from knowledge.playground.models import Experiment
from tests.access import ANYONE, MARKER, SIGNED_IN, Url


def declare(cast):
    model = Model.from_factors([Variable(MARKER, ("yes", "no"))], [])
    own = Experiment.objects.create(owner=cast.admin, title=MARKER, source=b"", model=model.to_bytes(), answers="[]")
    private = {"who": frozenset({"admin"}), "args": (own.pk,), "hidden_from": SIGNED_IN - {"admin"}}
    return {
        "home": Url(ANYONE),
        "example": Url(ANYONE, args=("tweety",)),
        "example_board": Url(ANYONE, args=("tweety",)),
        "example_export": Url(ANYONE, args=("tweety",)),
        "run": Url(SIGNED_IN, "GET POST"),
        "experiment": Url(methods="GET POST", **private),
        "board": Url(**private),
        "export": Url(**private),
    }

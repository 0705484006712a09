"""Tell a score how many decisions it rests on, where that is not one for each clip."""

from dataclasses import replace

from parabench.results.scored import Scored


def with_decisions(scored: Scored, count: float | None) -> Scored:
    """The count sets the least width of its interval and of its differences. None sets no least width."""
    if scored.bootstrap is None:
        return scored
    return replace(scored, bootstrap=scored.bootstrap.model_copy(update={"decisions": count}))

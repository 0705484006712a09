"""Learned weights over the stretches of a clip: softmax attention, trained with a linear read-out."""

from typing import Any

import numpy as np
lazy from scipy.optimize import minimize
lazy from scipy.special import softmax

from parabench_methods.learners.cores import single_blas_thread
from parabench_methods.learners.ridge import Ridge
from parabench_methods.learners.scaling import fit_scaler, scale

_MOST_CLIPS = 4000
_READ_OUT_PENALTY = 0.3
_QUERY_PENALTY = 0.03
_STEPS = 25


def fit_frame_weights(stretches: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> dict[str, Any]:
    """`stretches` is (clips, stretches, dimensions). It starts from equal weights, which is the mean."""
    stretches, targets, weights = stretches[:_MOST_CLIPS], targets[:_MOST_CLIPS], weights[:_MOST_CLIPS]
    scaler = fit_scaler(stretches.reshape(-1, stretches.shape[2]))
    problem = (scale(scaler, stretches), targets / (np.sqrt(targets.var(0).sum()) or 1), weights)
    start = np.zeros(stretches.shape[2])
    with single_blas_thread():
        query = minimize(attention_loss, start, problem, "L-BFGS-B", jac=True, options={"maxiter": _STEPS}).x
    return {"scaler": scaler, "query": query}


def attention_loss(
    query: np.ndarray, stretches: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    """The ridge objective at its best read-out, and its gradient, in which that read-out counts as fixed."""
    shares, pooled = _attend(stretches, query.astype(np.float32))
    penalties = len(query) * np.array([_READ_OUT_PENALTY, _QUERY_PENALTY])
    read_out, intercept = Ridge(pooled, targets).fit(np.arange(len(pooled)), weights, penalties[:1].tolist())
    errors = pooled @ read_out + intercept - targets
    loss = weights @ (errors**2).sum(1) + penalties @ [(read_out**2).sum(), query @ query]
    pulls = np.einsum("nsd,nd->ns", stretches, (2 * (weights[:, None] * errors) @ read_out.T).astype(np.float32))
    pulls = shares * (pulls - (shares * pulls).sum(1, keepdims=True))
    return float(loss), np.tensordot(pulls, stretches, 2) + 2 * penalties[1] * query


def weighted_mean(state: dict[str, Any], stretches: np.ndarray) -> np.ndarray:
    return _attend(scale(state["scaler"], stretches), state["query"].astype(np.float32))[1]


def _attend(stretches: np.ndarray, query: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    shares = softmax(stretches @ query, axis=1)
    return shares, (shares[:, None] @ stretches)[:, 0]

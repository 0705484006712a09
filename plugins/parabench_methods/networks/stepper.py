"""One step of gradient descent, as fast as the device allows."""

from typing import Any

import torch

import parabench as pb
from parabench_methods.networks.learner import Learner, Network, to_numpy
from parabench_methods.networks.objective import Objective
from parabench_methods.networks.recipe import Recipe


class Stepper:
    def __init__(self, learner: Learner, network: Network, objective: Objective, recipe: Recipe, batch: int) -> None:
        self.learner, self.network, self.objective, self.recipe = learner, network, objective, recipe
        self.parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
        settings: dict[str, Any] = {"lr": recipe.lr, "weight_decay": recipe.weight_decay, "fused": True}
        if recipe.optimizer == "sgd":
            settings["momentum"] = 0.9
        kind = {"sgd": torch.optim.SGD, "adam": torch.optim.Adam, "adamw": torch.optim.AdamW}[recipe.optimizer]
        self.optimizer = kind(self.parameters, **settings)
        self.pieces = learner.pieces(network, batch)
        """A batch goes through the network in this many parts."""
        self._graph: tuple[torch.cuda.CUDAGraph, torch.Tensor, torch.Tensor] | None = None

    def step(self, draws: torch.Tensor, rate: float) -> torch.Tensor:
        """Learn from one batch. The mean loss stays on the device, so that nothing waits for a GPU."""
        self.optimizer.param_groups[0]["lr"] = rate
        while (loss := self._gradients_if_they_fit(draws)) is None:
            if len(draws) < 2 * self.pieces * self.learner.fewest_clips:
                raise pb.ParabenchError(
                    "The GPU has too little free memory to train this network. Try a smaller one, or --device cpu."
                )
            self.pieces *= 2
            pb.say(f"The GPU ran out of memory; each batch now goes through in {self.pieces} parts.")
            self.optimizer.zero_grad()
            torch.accelerator.empty_cache()
        if self.recipe.longest_gradient:
            torch.nn.utils.clip_grad_norm_(self.parameters, self.recipe.longest_gradient)
        self.optimizer.step()
        return loss

    def _gradients_if_they_fit(self, draws: torch.Tensor) -> torch.Tensor | None:
        try:
            if not (self.learner.capturable and self.pieces == 1):
                return self._gradients(draws)
            self._graph = self._graph or self._capture(draws)
            graph, place, loss = self._graph
            place.copy_(draws)
            graph.replay()
            return loss.clone()
        except torch.OutOfMemoryError:
            return None

    def _gradients(self, draws: torch.Tensor) -> torch.Tensor:
        self.optimizer.zero_grad()
        losses = []
        for piece in draws.tensor_split(self.pieces):
            inputs = self.learner.inputs(piece)
            with self.learner.autocast():
                outputs = self.network(inputs)
            loss = self.objective.loss(outputs, piece[:, 0]) / len(draws)
            loss.backward()
            losses.append(loss.detach())
        return torch.stack(losses).sum()

    def _capture(self, draws: torch.Tensor) -> tuple[torch.cuda.CUDAGraph, torch.Tensor, torch.Tensor]:
        """Record the forward and backward pass, whose kernels take longer to launch than to run."""
        place, buffers = draws.clone(), [buffer.clone() for buffer in self.network.buffers()]
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(2):
                self._gradients(place)
        torch.cuda.current_stream().wait_stream(stream)
        # The warm-up must leave no trace in the norms' statistics, or a resumed run would differ.
        for buffer, before in zip(self.network.buffers(), buffers, strict=True):
            buffer.copy_(before)
        self.optimizer.zero_grad()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            loss = self._gradients(place)
        return graph, place, loss

    def state(self) -> dict[str, Any]:
        moments = [self.optimizer.state.get(parameter, {}) for parameter in self.parameters]
        return {
            "weights": self.network.weights(),
            "moments": [{name: to_numpy(tensor) for name, tensor in each.items()} for each in moments],
            "pieces": self.pieces,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.network.set_weights(state["weights"])
        self.pieces = state["pieces"]
        for parameter, moments in zip(self.parameters, state["moments"], strict=True):
            for name, values in moments.items():
                # Fused optimisers walk through memory, so a moment needs the layout of its parameter.
                place = parameter.new_empty(()) if name == "step" else torch.empty_like(parameter)
                self.optimizer.state[parameter][name] = place.copy_(torch.from_numpy(values))

"""Where a network trains."""

import torch

from chronocli.errors import UsageError


def chosen_device(choice: str, large: bool) -> torch.device:
    """`auto` takes a GPU only for a `large` network: starting one takes longer than training a small one."""
    if choice == "cuda" and not torch.cuda.is_available():
        raise UsageError("--device cuda: torch finds no GPU here. Use --device cpu, or install a CUDA build of torch.")
    return torch.device(
        "cuda" if choice == "cuda" or (choice == "auto" and large and torch.cuda.is_available()) else "cpu"
    )

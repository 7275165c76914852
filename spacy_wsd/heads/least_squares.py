import numpy as np


def solve_ridge(inputs: np.ndarray, outputs: np.ndarray, l2: float) -> np.ndarray:
    """The same solution either way; the smaller system is the cheaper."""
    penalty = l2 * np.eye(min(inputs.shape))
    if len(inputs) <= inputs.shape[1]:
        return inputs.T @ np.linalg.solve(inputs @ inputs.T + penalty, outputs).astype(np.float32)
    return np.linalg.solve(inputs.T @ inputs + penalty, inputs.T @ outputs).astype(np.float32)

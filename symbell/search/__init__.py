"""Small random problems and trajectories, and how to make a failing one smaller."""

"""What each learner converges to here, under which assumptions, and why not."""

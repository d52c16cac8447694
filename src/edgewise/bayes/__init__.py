"""The Bayesian comparison on arrays: the model, its priors, a first fit, and the chains."""

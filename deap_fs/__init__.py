"""Feature selection and weighting for DEAP."""

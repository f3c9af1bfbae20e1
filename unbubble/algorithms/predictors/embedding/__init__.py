"""Predictors that learn a vector for each person from random walks."""

"""Fitting the models. It loads scipy and XGBoost, which predicting does not need."""

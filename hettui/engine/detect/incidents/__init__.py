"""Incidents: findings and alerts gathered into ranked stories, each with its words."""

"""Steps of project.yml that belong to one corpus."""

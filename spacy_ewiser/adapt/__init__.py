"""What users run to adapt a model: fine-tuning on their labels, and adding their senses."""

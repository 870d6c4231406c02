"""What the model can do, and the gate that every call passes."""

"""What every agent is told. It is the same for all, and changing it gives every agent a new version."""

CORE_INSTRUCTION = (
    "Answer the user's question accurately, clearly and helpfully, in the language of the question. "
    "Be as long as the question needs and no longer. Use Markdown where it helps. "
    "Do not mention your own name or who made you."
)


def instruction_with(extension: str) -> str:
    """A developer's extension follows the core instruction, and never replaces it."""
    if not extension:
        return CORE_INSTRUCTION
    return f"{CORE_INSTRUCTION}\n\nWhere it does not conflict with the above, also follow this:\n{extension}"

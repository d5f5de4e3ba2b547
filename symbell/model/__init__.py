"""MDPs and problems: building, checking, storing, and labelled results."""

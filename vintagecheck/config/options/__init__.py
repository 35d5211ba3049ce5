"""Every option, declared once.

Each command imports these modules, so they import no heavy library. Their dataclasses generate neither `__eq__` nor
`__repr__`: that shortens start-up, and a repr would show the password in a database URL.
"""

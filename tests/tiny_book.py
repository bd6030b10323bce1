"""Pages for books of two or three pages, which the build's tests write."""

HEAD = "---\nkernelspec: {name: python3, display_name: Python}\n---\n"


def page(code, prose):
    return f"{HEAD}\n# A title\n\n```{{code-cell}} ipython3\n{code}\n```\n\n{prose}\n"


def cell(code, tag=""):
    return f"```{{code-cell}} ipython3\n:tags: [{tag}]\n\n{code}\n```\n\n"


def exercise(label, starter, solution, prose="Because."):
    text = f"```{{exercise}} Core: {label}\n:label: {label}\nFind it.\n```\n\n"
    text += cell(starter, "starter") if starter else ""
    text += f"```{{solution-start}} {label}\n:class: dropdown\n```\n\n"
    text += cell(solution) if solution else ""
    return f"{text}{prose}\n\n```{{solution-end}}\n```\n\n"

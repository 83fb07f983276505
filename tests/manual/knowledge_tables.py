"""The manual's tables of the shipped knowledge. Each function takes the fitted knowledge and returns one table."""

from collections import Counter

from knowledge.base.catalogue import HOLDS
from knowledge.changes import pathway_words
from knowledge.synopsis.outline import outline
from knowledge.synopsis.threshold_table import threshold_table
from knowledge.wording import plain
from tests.manual.markdown import code, table


def _numbers(values):
    return ", ".join(map(plain, values))


def findings(knowledge):
    def values(finding):
        return finding.scale.unit_label if finding.scale else code(*finding.states)

    return table(
        ("Name", "Finding", "Values", "Variable"),
        (
            (code(each.name), each.label, values(each), code(each.variable) if each.variable else "")
            for each in knowledge.catalogue.findings
        ),
    )


def measurements(knowledge):
    scales = {finding.name: finding.scale for finding in knowledge.catalogue.findings if finding.scale}
    return table(
        ("Name", "Accepted", "Other units", "Band edges", "Softness"),
        (
            (
                code(name),
                f"{plain(scale.minimum)} to {scale.with_unit(plain(scale.maximum))}",
                ", ".join(unit.label for unit in scale.other_units),
                _numbers(scale.edges),
                plain(scale.softness) if scale.edges else "",
            )
            for name, scale in scales.items()
        ),
    )


def contradictions(knowledge):
    def parts(contradiction):
        return [f"`{name}`: {' or '.join(options)}" for name, options in contradiction.items()]

    rows = map(parts, knowledge.catalogue.contradictions)
    return table(("This", "With"), ((first, " and ".join(others)) for first, *others in rows))


def holding(knowledge):
    every = knowledge.catalogue.findings
    rows = ((code(kind), code(*(each.name for each in every if each.holds == kind))) for kind in HOLDS)
    return table(("`holds`", "Findings"), rows)


def alarming_values(knowledge):
    def values(finding):
        limits = finding.lapses_between
        if limits:
            return f"under {plain(limits[0])}, or from {finding.scale.with_unit(plain(limits[1]))}"
        return f"from {finding.scale.show(finding.positive_from)}" if finding.positive_from else code(*finding.positive)

    rows = ((code(finding.name), values(finding)) for finding in knowledge.catalogue.findings)
    return table(("Finding", "Alarming or positive"), (row for row in rows if row[1]))


def codes(knowledge):
    def systems(finding):
        stated = {"loinc": finding.loinc, "snomed": finding.snomed}
        for system, more in finding.record.codes.items():
            stated[system] = (*stated.get(system, ()), *more)
        stated |= {f"loinc, {option.name}": option.loinc for option in finding.options}
        stated |= {f"loinc, {part}": listed for part, listed in finding.record.parts.items()}
        doubtful = finding.record.possible_codes
        for system in stated | doubtful:
            yield system, ", ".join(stated.get(system, ())), ", ".join(doubtful.get(system, ()))

    rows = ((code(finding.name), *row) for finding in knowledge.catalogue.findings for row in systems(finding))
    return table(("Finding", "System", "States it", "Raises a doubt"), (row for row in rows if any(row[2:])))


def stages(knowledge):
    return table(
        ("Stage", "For whom", "Can advise"),
        ((box.stage.title, box.stage.facts[0], ", ".join(box.advice)) for box in outline(knowledge.base).boxes),
    )


def guards(knowledge):
    base = knowledge.base

    def section(stage):
        rows = (
            (code(guard.name), "<br>".join(pathway_words.guard_lines(base, guard)), guard.text)
            for guard in base.guards
            if guard.stage == stage.name
        )
        return f"## {stage.label}\n\n{table(('Guard', 'Conditions and effects', 'Text'), rows)}"

    return "\n\n".join(map(section, base.stages))


def situations(knowledge):
    entries = outline(knowledge.base).situations
    return table(("Situation", "Conditions"), ((entry.title, "<br>".join(entry.facts)) for entry in entries))


def laws(knowledge):
    return table(("Law", "Says"), ((law.title, *law.facts) for law in outline(knowledge.base).laws))


def costs(knowledge):
    catalogue, matrix = knowledge.catalogue, knowledge.base.cost_matrix()
    # The action that names a test costs what that test does.
    actions = (action for action in catalogue.actions if action.name != knowledge.base.workup_action)
    rows = [(code(action.name), action.label, matrix.costs[action.name]) for action in actions]
    rows.append(("", "Each hour of delay", matrix.delay))
    return table(
        ("Action", "Label", *map(code, catalogue.outcome_names)),
        ((name, label, *(plain(row[outcome]) for outcome in catalogue.outcome_names)) for name, label, row in rows),
    )


def diagnostic_tests(knowledge):
    base, prices = knowledge.base, knowledge.base.cost_matrix().tests
    return table(
        ("Test", "Price", "Factors on the price", "Hours"),
        (
            (
                code(test.name),
                plain(prices[test.name]) if test.name in prices else "not weighed",
                "<br>".join(pathway_words.surcharge_words(base, surcharge) for surcharge in test.surcharges),
                plain(test.hours),
            )
            for test in base.tests
        ),
    )


def thresholds(knowledge):
    turning = threshold_table(knowledge)
    rows = ((row.who, *("<br>".join(line.text for line in cell.lines) for cell in row.cells)) for row in turning.rows)
    return f"{turning.patient}.\n\n{table(('Patient', *turning.columns), rows)}"


def settings(knowledge):
    base = knowledge.base
    rule_prior = sum(base.prior[name] for name in base.catalogue.groups[base.catalogue.target])
    return table(
        ("Setting", "Patients", "Appendicitis", "Source"),
        (
            (
                code(each.name) + (", the default" if each.name == base.default_setting else ""),
                each.label,
                f"{each.prevalence or rule_prior:.0%}",
                each.source,
            )
            for each in base.settings
        ),
    )


def diseases(knowledge):
    base = knowledge.base
    return table(
        ("Name", "Disease", "Ranked", "Check"),
        (
            (code(each.name), each.label, "<br>".join(pathway_words.criteria_lines(base, each)) or "always", each.check)
            for each in base.differential.diseases
        ),
    )


def rule_counts(knowledge):
    main, other = (
        Counter(rule.origin for rule in part.rules) for part in (knowledge.base, knowledge.base.differential)
    )
    rows = ((code(origin), main[origin], other[origin]) for origin in sorted(main | other))
    return table(("Origin", "Rules of the model", "Rules of the differential"), rows)


TABLES = (
    findings,
    measurements,
    contradictions,
    holding,
    alarming_values,
    codes,
    stages,
    guards,
    situations,
    laws,
    costs,
    diagnostic_tests,
    thresholds,
    settings,
    diseases,
    rule_counts,
)

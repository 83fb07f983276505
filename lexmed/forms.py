from django.forms.renderers import TemplatesSetting


class Renderer(TemplatesSetting):
    """Every form on the site has the same error summary and field layout."""

    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"

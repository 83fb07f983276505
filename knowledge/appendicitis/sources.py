"""The sources that shipped rules cite, now or in an earlier release, marked for translation."""

from knowledge.i18n import gettext_noop

SOURCES = (
    gettext_noop("D'Souza 2021 (Cochrane CD012028, abstract), and for complication as CT"),
    gettext_noop("Mean of Böhner 1994 (PMID 7716993), Wagner 1996 (second-hand) and both cohorts"),
    gettext_noop("Mean of Takada 2015 (PMID 26332867) and the Lexmed cohort"),
    gettext_noop("Mean of Wagner 1996 (second-hand) and the Regensburg cohort"),
    gettext_noop("Mittal 2013, tempered by Giljaca 2017 (PMID 27864617)"),
    gettext_noop("Model-written estimate"),
    gettext_noop("Model-written estimate, after the induced rules for an inflamed appendix"),
    gettext_noop("Model-written estimate, from Andersson 2004, PMID 20627213 and Augustin 2011"),
    gettext_noop("Model-written estimate, from perforation by age (PMID 7932337, PMC4561309)"),
    gettext_noop("Model-written estimate, guided by Becker 2007 (PMID 17192449)"),
    gettext_noop("Model-written estimate, guided by Huchon 2010"),
    gettext_noop("Model-written estimate, guided by Laméris 2010"),
    gettext_noop("Model-written estimate, guided by Morishita 2007"),
    gettext_noop("Model-written estimate, guided by pARC (Kharbanda 2018)"),
    gettext_noop("Model-written estimate, guided by Scand J Gastroenterol 1994;29:715"),
    gettext_noop("Model-written estimate, guided by Mittal 2013 and the Regensburg cohort"),
    gettext_noop("Model-written estimate, guided by the Lexmed cohort"),
    gettext_noop("Model-written estimate, guided by the Regensburg cohort"),
    gettext_noop("Rud 2019 (Cochrane CD009977, second-hand) and PMC7944501 (abstract)"),
)
VISITS = gettext_noop("NHAMCS 2016-2019")
VISITS_SCALED = gettext_noop("NHAMCS 2016-2019, scaled up by a model-written factor")

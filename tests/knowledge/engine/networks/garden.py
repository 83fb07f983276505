"""One small network in every format."""

import numpy as np

BIF = """network garden { }
variable Rain { type discrete [ 2 ] { yes, no }; }
variable Hose { type discrete [ 2 ] { on, off }; }
variable Lawn { type discrete [ 3 ] { dry, damp, wet }; }
probability ( Rain ) { table 0.2, 0.8; }
probability ( Hose ) { table 0.1, 0.9; }
probability ( Lawn | Rain, Hose ) {
  (yes, on) 0.0, 0.1, 0.9;
  (yes, off) 0.1, 0.3, 0.6;
  (no, on) 0.2, 0.5, 0.3;
  (no, off) 0.7, 0.2, 0.1;
}
"""
JAVABAYES = """/* Tables run through the parents first,
   and the child last. */
network "Garden" { property "note; with a semicolon" ; }
variable "Rain" { // two values
  type discrete[2] { "yes" "no" }; property "position = (1, 2)" ; }
variable "Hose" { type discrete[2] { "on" "off" }; }
variable "Lawn" { type discrete[3] { "dry" "damp" "wet" }; }
probability ( "Lawn" "Rain" "Hose" ) { table 0 .1 .2 .7  .1 .3 .5 .2  .9 .6 .3 .1 ; }
probability ( "Rain" ) { table 0.2 0.8 ; }
probability ( "Hose" ) { table 0.1 0.9 ; }
"""
HUGIN = """% Weights need not add up to 1.
net { HR_Desc = "a \\"garden\\"; 100%"; }
node Rain { label = "Rain"; position = (1 2); states = ("yes" "no"); }
discrete node Hose { states = ("on" "off"); }
node Lawn { states = ("dry" "damp" "wet"); }
potential (Rain) { data = (20 80); }
potential (Hose |) { data = (1 9); experience = 10; }
potential (Lawn | Rain Hose) { data = (((0 1 9) (1 3 6)) % rain
  ((2 5 3) (7 2 1))); }
"""
XML = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE BIF [<!ATTLIST VARIABLE TYPE (nature|decision|utility) "nature">]>
<BIF VERSION="0.3"><NETWORK>
<VARIABLE TYPE="nature"><NAME>Rain</NAME><OUTCOME>yes</OUTCOME><OUTCOME>no</OUTCOME></VARIABLE>
<VARIABLE><NAME> Hose </NAME><OUTCOME>on</OUTCOME><OUTCOME>off</OUTCOME><PROPERTY>x</PROPERTY></VARIABLE>
<VARIABLE><NAME>Lawn</NAME><OUTCOME>dry</OUTCOME><OUTCOME>damp</OUTCOME><OUTCOME>wet</OUTCOME></VARIABLE>
<DEFINITION><FOR>Rain</FOR><TABLE>0.2 0.8</TABLE></DEFINITION>
<DEFINITION><FOR>Hose</FOR><TABLE>0.1 <!-- off: --> 0.9</TABLE></DEFINITION>
<DEFINITION><FOR>Lawn</FOR><GIVEN>Rain</GIVEN><GIVEN>Hose</GIVEN>
<TABLE>0 .1 .9 .1 .3 .6 .2 .5 .3 .7 .2 .1</TABLE></DEFINITION>
</NETWORK></BIF>
"""
HUGIN_CLASS = HUGIN.replace("net {", "class Garden { inputs = (); outputs = (Lawn);").replace('%"; }', '%";') + "}\n"
XDSL = """<?xml version="1.0" encoding="UTF-8"?>
<smile version="1.0" id="Garden" numsamples="1000"><nodes>
<cpt id="Rain"><state id="yes"/><state id="no"/><probabilities>0.2 0.8</probabilities></cpt>
<cpt id="Hose"><state id="on"/><state id="off"/><probabilities>0.1 0.9</probabilities><property id="a"/></cpt>
<cpt id="Lawn"><state id="dry"/><state id="damp"/><state id="wet"/><parents>Rain Hose</parents>
<probabilities>0 .1 .9 .1 .3 .6 .2 .5 .3 .7 .2 .1</probabilities></cpt>
<deterministic id="Water"><state id="some"/><state id="none"/><parents>Rain Hose</parents>
<resultingstates>some none some none</resultingstates></deterministic>
</nodes><extensions><genie version="1.0" app="GeNIe 4.1" name="Garden">
<node id="Rain"><name>Has it rained?</name><position>1 2 3 4</position></node></genie></extensions></smile>
"""
FORMATS = {"bnlearn": BIF, "javabayes": JAVABAYES, "hugin": HUGIN, "class": HUGIN_CLASS, "xml": XML, "xdsl": XDSL}
GARDEN = np.einsum(
    "r,h,rhl->rhl", [0.2, 0.8], [0.1, 0.9], [[[0, 0.1, 0.9], [0.1, 0.3, 0.6]], [[0.2, 0.5, 0.3], [0.7, 0.2, 0.1]]]
)

"""The S-box as 113 gates, less its constant 0x63, which bitsliced code adds to the round keys.

The equations are those of Boyar, Peralta and Calik (Circuit Minimization Team, SLP_AES_113). Their order here
keeps at most 25 values alive, so RISC-V spills none. U0 and S0 are the highest input and output bits.
"""

import re

from . import straightline

_EQUATIONS = """
y13=U0^U6 y8=U0^U5 y14=U3^U5 y12=y13^y14 t0=U1^U2 t1=U4^y12 y1=t0^U7 y20=t1^U1 y4=y1^U3 y15=t1^U5
y9=U0^U3 y11=y20^y9 y5=y1^U6 y3=y5^y8 t2=y12&y15 y6=y15^U7 t3=y3&y6 t4=t3^t2 y16=t0^y11 y2=y1^U0
y18=U0^y16 t17=t4^y20 t5=y4&U7 t6=t5^t2 t8=y5&y1 t7=y13&y16 t9=t8^t7 y10=y15^t0 y7=U7^y11 t10=y2&y7
t11=t10^t7 y17=y10^y11 t12=y9&y11 t13=y14&y17 t14=t13^t12 t19=t9^t14 t21=t17^t14 t15=y8&y10 t16=t15^t12
t20=t11^t16 t24=t20^y18 t18=t6^t16 y19=y10^y8 t22=t18^y19 y21=y13^y16 t23=t19^y21 t25=t21^t22
t26=t21&t23 t31=t22^t26 t27=t24^t26 t28=t25&t27 t29=t28^t22 t30=t23^t24 t32=t31&t30 t33=t32^t24
t35=t27^t33 t36=t24&t35 t38=t27^t36 t34=t23^t33 t37=t36^t34 t39=t29&t38 t40=t25^t39 z1=t37&y6 z10=t37&y3
z13=t40&y5 t44=t33^t37 z0=t44&y15 z9=t44&y12 t41=t40^t37 z4=t40&y1 t43=t29^t40 z3=t43&y16 z12=t43&y13
tc6=z3^z4 z5=t29&y7 z14=t29&y2 tc5=z1^z0 tc12=z3^z5 z17=t41&y8 z2=t33&U7 t42=t29^t33 tc4=z0^z2
z11=t33&y4 t45=t42^t41 z16=t45&y14 z15=t42&y9 z6=t42&y11 z8=t41&y10 z7=t45&y17 tc7=z12^tc4 tc9=z8^tc7
tc8=z7^tc6 tc10=tc8^tc9 tc1=z15^z16 tc2=z10^tc1 tc16=z6^tc8 tc17=z14^tc10 tc20=z15^tc16 tc14=tc4^tc12
tc13=z13^tc1 tc3=z9^tc2 S0=tc3^tc16 tc18=tc13^tc14 tc11=tc6^tc5 tc21=tc2^z11 S5=tc21^tc17 S3=tc3^tc11
tc26=tc17^tc20 S1=S3^tc16 S6=tc10^tc18 S2=tc26^z17 S4=tc14^S3 S7=z12^tc18
"""

GATES = [
    straightline.Step("xor" if symbol == "^" else "and", result, (a, b))
    for result, a, symbol, b in re.findall(r"(\w+)=(\w+)([&^])(\w+)", _EQUATIONS)
]


def on_registers(slices: list[str], scratch: list[str]) -> list[straightline.Step]:
    """The gates, working in place on `slices`, of which the first holds the lowest bit."""
    inputs = {f"U{7 - bit}": register for bit, register in enumerate(slices)}
    outputs = {f"S{7 - bit}": register for bit, register in enumerate(slices)}
    return straightline.allocate(GATES, inputs, outputs, scratch)

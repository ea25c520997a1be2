/* Firmware under test: a thermostat with one branch that the test never takes. */

typedef enum { IDLE, HEAT, COOL, ALARM } action;

static action decide(int temperature)
{
    if (temperature > 90)
        return ALARM;
    if (temperature < 18)
        return HEAT;
    if (temperature > 24)
        return COOL;
    return IDLE;
}

int main(void)
{
    int heated = 0;
    for (int temperature = 10; temperature < 30; temperature++)
        heated += decide(temperature) == HEAT;
    return heated == 8 ? 0 : 1;
}

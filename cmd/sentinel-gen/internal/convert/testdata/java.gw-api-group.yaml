# rule 1: not converted: API groups have no equivalent; give the routes one resource name, or match them with a pattern: {"apiName":"products","predicateItems":[{"pattern":"/product/**","matchStrategy":1}]}
{}

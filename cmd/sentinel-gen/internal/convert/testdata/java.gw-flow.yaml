# rule 1: not converted: gateway rules have no equivalent; limit the route with a flow or hotParam rule: {"resource":"route","resourceMode":0,"count":10,"intervalSec":1,"paramItem":{"parseStrategy":0}}
{}

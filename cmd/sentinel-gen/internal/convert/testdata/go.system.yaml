# over a threshold of response time, load or CPU, a share of the calls may be shed where Sentinel refused all
# the system rule covers only resources marked traffic=inbound, the counterpart of Sentinel's inbound entry type
# the system rules are merged into one, with the least value of each threshold and the first id
# cpu is now the share of what this process may use, a container's quota included, not of the whole machine
# rule 1: above this load, only calls beyond the estimated capacity are now refused, as with the BBR strategy
# rule 2: calls are shed above avgRT (>); sentinel-golang refused them on reaching it (>=)
# rule 6: the BBR strategy is left out: cpu takes no account of the estimated capacity
system: {limit: 1000, concurrency: 2, avgRT: 12.5ms, load: 8, cpu: 0.7}

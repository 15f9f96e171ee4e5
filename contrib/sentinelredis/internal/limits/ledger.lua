-- Settles one instance's lease against a quota's ledger, and grants the next.
--
-- The ledger is a string of little-endian doubles: the total weight, then pairs
-- of (ticket, weight) in rising order. A ticket is the last instant, in this
-- server's microseconds, at which that weight may be used; it counts against the
-- limit until `per` after that. ledger.go describes the arguments and the reply.
local limit, per, life = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local want, least, most = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])
local keptTicket, keep = tonumber(ARGV[7]), tonumber(ARGV[8])

local SIZE = 16 -- bytes in a pair
local FEW = 16 -- a ledger shorter than this keeps exact times
local STEPS = 100 -- a longer one rounds them up to per/STEPS, which bounds its length

local clock = redis.call('TIME')
local now = clock[1] * 1000000 + clock[2]

local total, charges = 0, ''
local stored = redis.call('GET', KEYS[1])
if stored then
  total, charges = struct.unpack('<d', stored), string.sub(stored, 9)
end
local changed = false

local function count() return #charges / SIZE end

local function charge(i) return struct.unpack('<dd', charges, (i - 1) * SIZE + 1) end

-- Adds weight to a ticket or, if it is negative, takes off no more than is there.
-- Returns the change made.
local function add(ticket, weight)
  local before, after, had = count(), count(), 0
  while before > 0 do -- tickets in use are near the end
    local t, w = charge(before)
    if t < ticket then break end
    if t == ticket then had = w else after = before - 1 end
    before = before - 1
  end
  local has = math.max(had + weight, 0)
  if has ~= had then
    local pair = has > 0 and struct.pack('<dd', ticket, has) or ''
    charges = string.sub(charges, 1, before * SIZE) .. pair .. string.sub(charges, after * SIZE + 1)
    total, changed = total + (has - had), true
  end
  return has - had
end

local expired = 0
for i = 1, count() do
  local t, w = charge(i)
  if t + per >= now then break end
  total, expired = total - w, i
end
charges = string.sub(charges, expired * SIZE + 1)

for i = 9, #ARGV, 2 do
  add(tonumber(ARGV[i]), -tonumber(ARGV[i + 1]))
end

local ticket = now + life
if count() >= FEW then
  local step = math.ceil(per / STEPS)
  ticket = math.ceil(ticket / step) * step
end
-- Weight only ever moves to a later ticket. So if this reply is lost and the
-- instance refunds to its old one, whatever that takes off is still charged here.
if keep > 0 then ticket = math.max(ticket, keptTicket) end

local held = 0
if keep > 0 then held = 0 - add(keptTicket, -keep) end
local free = math.max(limit - total - held, 0)
if held + free >= least then held = held + math.min(want, free) end
if held > 0 then add(ticket, held) end

local opens, short = 0, total + most - limit
for i = 1, count() do
  if short <= 0 then break end
  local t, w = charge(i)
  opens, short = t + per + 1 - now, short - w
end

if changed and count() == 0 then
  redis.call('DEL', KEYS[1])
elseif changed then
  local ttl = math.ceil((charge(count()) + per - now) / 1000) + 1
  redis.call('SET', KEYS[1], struct.pack('<d', total) .. charges, 'PX', string.format('%.0f', ttl))
end
return {held, ticket, math.max(limit - total, 0), opens}

-- Runs a batch of `Op`s, which mod.rs describes. ARGV holds the keys' prefix and the batch as JSON.
-- A set of leases is a sorted set, scored by when each lapses. A ranking is one scored by the
-- negated score, so that equal scores fall in the order of their members, beside a key with its
-- revision.

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function text(number)
    return string.format('%d', number)
end

local function live_count(key)
    redis.call('ZREMRANGEBYSCORE', key, '-inf', text(now))
    return redis.call('ZCARD', key)
end

-- Half of a ranking is no ranking: Redis may have evicted the other.
local function revision(key)
    if redis.call('EXISTS', key, key .. '#revision') == 2 then
        return redis.call('GET', key .. '#revision')
    end
    redis.call('DEL', key, key .. '#revision')
    return ''
end

local ops = {}

function ops.Get(key)
    return { redis.call('GET', key) or nil }
end

function ops.Put(key, op)
    redis.call('SET', key, op.value, 'PX', text(op.life))
end

function ops.PutNew(key, op)
    return { redis.call('SET', key, op.value, 'PX', text(op.life), 'NX') and '1' or '0' }
end

function ops.Delete(key, op)
    if op.only == '' or redis.call('GET', key) == op.only then
        redis.call('DEL', key)
    end
end

function ops.Count(key, op)
    local count = redis.call('INCR', key)
    if count == 1 then
        redis.call('PEXPIRE', key, text(op.window))
    end
    return { text(count), text(redis.call('PTTL', key)) }
end

function ops.Hold(key, op)
    if live_count(key) >= op.capacity and not redis.call('ZSCORE', key, op.member) then
        return { '0' }
    end
    redis.call('ZADD', key, 'GT', text(now + op.life), op.member)
    if redis.call('PTTL', key) < op.life then
        redis.call('PEXPIRE', key, text(op.life))
    end
    return { '1' }
end

function ops.Release(key, op)
    redis.call('ZREM', key, op.member)
end

function ops.Holders(key)
    live_count(key)
    return redis.call('ZRANGE', key, 0, -1)
end

function ops.HoldAny(key, op)
    local function is_held(entry)
        local name, capacity = string.match(entry, '^(.*)/(%d+)$')
        local set = ARGV[1] .. op.prefix .. name
        local room, new = tonumber(capacity) - live_count(set), 0
        for _, member in ipairs(op.members) do
            new = new + (redis.call('ZSCORE', set, member) and 0 or 1)
        end
        if new > 0 and new > room then
            if room <= 0 then
                redis.call('ZREM', key, entry)
            end
            return false
        end
        for _, member in ipairs(op.members) do
            ops.Hold(set, { member = member, life = op.life, capacity = math.huge })
        end
        return true
    end
    local entries = ops.Holders(key)
    table.sort(entries)
    for _, entry in ipairs(entries) do
        if is_held(entry) then
            return { entry }
        end
    end
    ops.Hold(key, { member = op.spare, life = op.spare_life, capacity = math.huge })
    return is_held(op.spare) and { op.spare } or {}
end

function ops.Held(key)
    return { text(live_count(key)) }
end

function ops.Rank(key, op)
    if revision(key) == op.from then
        for _, pair in ipairs(op.scores) do
            if pair[2] == '' then
                redis.call('ZREM', key, pair[1])
            else
                redis.call('ZADD', key, text(-tonumber(pair[2])), pair[1])
            end
        end
        -- Redis has no empty sets, so a member with no name, in last place, keeps this one alive.
        redis.call('ZADD', key, '+inf', '')
        redis.call('PEXPIRE', key, text(op.life))
        redis.call('SET', key .. '#revision', op.to, 'PX', text(op.life))
    end
end

function ops.Places(key, op)
    local reply = { revision(key) }
    if reply[1] == '' then
        return {}
    end
    local last = text(op.start + op.count - 1)
    for index, item in ipairs(redis.call('ZRANGE', key, text(op.start), last, 'WITHSCORES')) do
        if item == '' then
            break
        end
        reply[index + 1] = index % 2 == 1 and item or text(-tonumber(item))
    end
    return reply
end

function ops.Place(key, op)
    local reply = { revision(key) }
    if reply[1] == '' then
        return {}
    end
    local score = redis.call('ZSCORE', key, op.member)
    if score then
        reply[2], reply[3] = text(redis.call('ZRANK', key, op.member)), text(-tonumber(score))
    end
    return reply
end

local replies = {}
for index, op in ipairs(cjson.decode(ARGV[2])) do
    replies[index] = ops[op.op](ARGV[1] .. op.key, op) or {}
end
return replies

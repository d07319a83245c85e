#!lua
-- Applies commits in order, each whole or not at all. The first line has Redis refuse the script before it starts when
-- it is out of memory, cannot persist or is a replica, so that no write can fail halfway.
--
-- KEYS[1]  the results of recent commits, by id, in case one is sent again   ARGV[1]  seconds to keep them
-- KEYS[2]  the results from before those                                     ARGV[2]  the number of commits
-- KEYS[3]  the set of exports under way, each the name of a hash             ARGV[3]  the watchers' channel
-- KEYS[4]  the id of the last commit that watchers were told of              ARGV[4]  how a notice to them begins
-- KEYS[5]  the feed's last position                                          ARGV[5]  how many entries the feed keeps
-- KEYS[6]  absent, so that a Cluster refuses the script while it moves keys  ARGV[6]  ''
--
-- Then come the steps of each commit, a key and the operand of the same number, in this order:
--   checks   a record   the version that it must have, or '' for none
--   locks    a lock     an action and milliseconds, each ending in NUL, then a token
--   writes   a record   its version and value, or '' to delete it
--   removes  an index   a member
--   adds     an index   a member
--   feeds    the feed   a value
-- ARGV ends with the commits' ids, then two strings for each: after how many of its steps each of the six kinds ends,
-- and what watchers are to hear of it, or '' for nothing.
--
-- Returns for each commit 0 if it was applied, or the number, from 1, of the step that refused it.
local call, KEYS, ARGV = redis.call, KEYS, ARGV
local commits, ids = tonumber(ARGV[2]), #KEYS

-- What the commits write waits here, so that they share a few commands. Only locks are written at once.
local versions, records, indexes, feed, feedKey = {}, {}, {}, {}, nil
local notice, head = {'', '', ARGV[4]}, nil -- its first two parts are the links of the chain

-- Tests the steps after at. Returns the number of the one that refuses, or else moves the locks and returns 0.
local function admit(at, checks, locks)
  for step = 1, checks do
    local key = KEYS[at + step]
    versions[key] = versions[key] or call('GETRANGE', key, '0', '7')
    if versions[key] ~= ARGV[at + step] then return step end
  end
  local holders, moves = {}, {}
  for step = checks + 1, locks do
    local key, action, ttl, rest = KEYS[at + step], struct.unpack('ss', ARGV[at + step])
    local token = ARGV[at + step]:sub(rest)
    if holders[key] == nil then holders[key] = call('GET', key) end
    if action == 'acquire' then
      if holders[key] then return step end
      holders[key], moves[#moves + 1] = token, {'SET', key, token, 'NX', 'PX', ttl}
    elseif holders[key] ~= token then
      if action ~= 'drop' then return step end
    elseif action == 'renew' then
      moves[#moves + 1] = {'PEXPIRE', key, ttl}
    elseif action ~= 'fence' then
      holders[key], moves[#moves + 1] = false, {'DEL', key}
    end
  end
  for i = 1, #moves do call(unpack(moves[i])) end
  return 0
end

local recent = call('HMGET', KEYS[1], unpack(ARGV, ids + 1, ids + commits))
local older = call('HMGET', KEYS[2], unpack(ARGV, ids + 1, ids + commits))
local results, fresh, at = {}, {}, 6
for n = 1, commits do
  local id, ends, change = ARGV[ids + n], ARGV[ids + commits + 2 * n - 1], ARGV[ids + commits + 2 * n]
  local checks, locks, writes, removes, adds, feeds = struct.unpack('>I4I4I4I4I4I4', ends)
  local result = recent[n] or older[n] or fresh[id]
  if not result then
    result = admit(at, checks, locks)
    fresh[id] = result
    if result == 0 then
      for i = at + locks + 1, at + writes do
        records[KEYS[i]], versions[KEYS[i]] = ARGV[i], ARGV[i] == '' and '' or id
      end
      for i = at + writes + 1, at + adds do
        indexes[KEYS[i]] = indexes[KEYS[i]] or {}
        indexes[KEYS[i]][ARGV[i]] = i > at + removes
      end
      for i = at + adds + 1, at + feeds do feedKey, feed[#feed + 1] = KEYS[i], ARGV[i] end
      if change ~= '' then head, notice[#notice + 1] = id, change end
    end
  end
  results[n], at = tonumber(result), at + feeds
end

-- Runs a command, on a key if one is given, with all the words, in as many calls as Lua's stack makes it take.
local function spread(command, key, words)
  for from = 1, #words, 4000 do
    local to = math.min(from + 3999, #words)
    if key then call(command, key, unpack(words, from, to)) else call(command, unpack(words, from, to)) end
  end
end

local outcomes = {}
for id, result in pairs(fresh) do
  outcomes[#outcomes + 1] = id
  outcomes[#outcomes + 1] = result == 0 and '0' or result -- Redis is slow to print a number
end
spread('HSET', KEYS[1], outcomes)
call('EXPIRE', KEYS[1], ARGV[1])

-- An export keeps each record and member as it was when the export began: '' if it was not there.
for _, export in ipairs(call('SMEMBERS', KEYS[3])) do
  if call('EXISTS', export) == 0 then
    call('SREM', KEYS[3], export)
  else
    for key in pairs(records) do call('HSETNX', export, key, call('GET', key) or '') end
    for key, members in pairs(indexes) do
      for member in pairs(members) do call('HSETNX', export, key .. '\0' .. member, call('ZSCORE', key, member) or '') end
    end
  end
end

local puts, deletes = {}, {}
for key, value in pairs(records) do
  local n = #puts
  if value == '' then deletes[#deletes + 1] = key else puts[n + 1], puts[n + 2] = key, value end
end
spread('MSET', nil, puts)
spread('DEL', nil, deletes)

for key, members in pairs(indexes) do
  local adds, removes = {}, {}
  for member, added in pairs(members) do
    local n = #adds
    if added then adds[n + 1], adds[n + 2] = '0', member else removes[#removes + 1] = member end
  end
  spread('ZADD', key, adds)
  spread('ZREM', key, removes)
end

if feedKey then
  spread('RPUSH', feedKey, feed)
  if call('INCRBY', KEYS[5], #feed) > tonumber(ARGV[5]) then call('LTRIM', feedKey, '-' .. ARGV[5], '-1') end
end

if head then
  notice[1], notice[2] = call('SET', KEYS[4], head, 'GET') or '00000000', head
  call('PUBLISH', ARGV[3], table.concat(notice))
end
return results

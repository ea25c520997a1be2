-- Other programs than those of train.lua: searches, a simulation, a heap and text. Usage: ROUNDS
local state, sum = 88172645463325252, 0
local function random(n)
  state = state ~ state << 13
  state = state ~ state >> 7
  state = state ~ state << 17
  return (state >> 8) % n + 1
end

local function queens(n)
  local columns = {}
  local function place(row)
    if row > n then return 1 end
    local ways = 0
    for column = 1, n do
      local is_free = true
      for above = 1, row - 1 do
        local other = columns[above]
        if other == column or math.abs(other - column) == row - above then
          is_free = false
          break
        end
      end
      if is_free then
        columns[row] = column
        ways = ways + place(row + 1)
      end
    end
    return ways
  end
  return place(1)
end

local function orbits(steps)
  local bodies = {}
  for i = 1, 6 do bodies[i] = { x = random(100) + i / 7, y = random(100) + 0.5, vx = 0.0, vy = 0.0 } end
  for _ = 1, steps do
    for _, a in ipairs(bodies) do
      for _, b in ipairs(bodies) do
        if a ~= b then
          local dx, dy = b.x - a.x, b.y - a.y
          local distance = math.sqrt(dx * dx + dy * dy + 1)
          a.vx, a.vy = a.vx + dx / distance, a.vy + dy / distance
        end
      end
      a.x, a.y = a.x + a.vx / 100, a.y + a.vy / 100
    end
  end
  return math.floor(bodies[1].x)
end

local Heap = {}
Heap.__index = Heap
function Heap:push(item)
  local at = #self + 1
  while at > 1 and self[at // 2].cost > item.cost do
    self[at] = self[at // 2]
    at = at // 2
  end
  self[at] = item
end
function Heap:pop()
  local top, last = self[1], table.remove(self)
  local at, size = 1, #self
  while 2 * at <= size do
    local child = 2 * at
    if child < size and self[child + 1].cost < self[child].cost then child = child + 1 end
    if self[child].cost >= last.cost then break end
    self[at], at = self[child], child
  end
  if size > 0 then self[at] = last end
  return top
end
local function schedule(n)
  local heap, total = setmetatable({}, Heap), 0
  for i = 1, n do heap:push { id = i, cost = random(10000) } end
  while #heap > 0 do total = (total * 3 + heap:pop().id) % 1000003 end
  return total
end

local function ledger(n)
  local lines, balances, total = {}, {}, 0
  for i = 1, n do lines[i] = "account" .. random(200) .. "," .. random(999) end
  for _, line in ipairs(lines) do
    local name, amount = line:match("^(%w+),(%d+)$")
    balances[name] = (balances[name] or 0) + tonumber(amount)
  end
  for name, balance in pairs(balances) do total = total + balance * #name:upper():sub(2) end
  return total
end

local function edit_distance(n)
  local a, b, previous = ("kitten"):rep(n), ("sitting"):rep(n), {}
  for j = 0, #b do previous[j] = j end
  for i = 1, #a do
    local row = { [0] = i }
    for j = 1, #b do
      local change = a:byte(i) == b:byte(j) and 0 or 1
      row[j] = math.min(previous[j] + 1, row[j - 1] + 1, previous[j - 1] + change)
    end
    previous = row
  end
  return previous[#b]
end

for _ = 1, math.ceil(tonumber(arg[1])) do
  for _, result in ipairs { queens(7), orbits(200), schedule(1500), ledger(1500), edit_distance(12) } do
    sum = (sum * 31 + result) & 0xffffffff
  end
end
print("test", sum)

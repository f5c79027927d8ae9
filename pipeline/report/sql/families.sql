SELECT family, description, ranked_by, entrants, noise FROM families ORDER BY family
